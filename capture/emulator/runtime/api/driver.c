/* This file is all of the stand-in libcuda.so.1. Whatever asks for the driver goes around the
 * emulated runtime: one linked statically, a library of machine code, or the program itself. */
#include "capture/emulator/runtime/api/driver.h"

#define DRIVER_CALL(name)                                                                          \
    EXPORTED int name(void);                                                                       \
    int name(void)                                                                                 \
    {                                                                                              \
        umsim_refuse_driver_call(#name, __builtin_return_address(0));                              \
    }

/* Those that come first. */
DRIVER_CALL(cuInit)
DRIVER_CALL(cuDriverGetVersion)
DRIVER_CALL(cuGetProcAddress)
DRIVER_CALL(cuGetProcAddress_v2)
DRIVER_CALL(cuGetExportTable)
DRIVER_CALL(cuDeviceGet)
DRIVER_CALL(cuDeviceGetCount)
DRIVER_CALL(cuDeviceGetAttribute)
DRIVER_CALL(cuCtxGetCurrent)
DRIVER_CALL(cuCtxGetDevice)
