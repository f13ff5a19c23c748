/* What the recorder asks of libcuda.so.1. With NO_DEVICE set, the machine has no GPU. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

CUresult cuInit(unsigned Flags)
{
    return Flags || getenv("NO_DEVICE") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "?";
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = 13010;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "Stand-in %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    (void)dev;
    *pi = attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 132
          : attrib == CU_DEVICE_ATTRIBUTE_CLOCK_RATE         ? 1980000
                                                             : 0;
    return CUDA_SUCCESS;
}
