/* Sees the CPU's accesses to managed memory. The program's view of it is protected, and each first
 * read and first write of a page faults. The emulator uses a second view, which never does. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Maps the program's view, at `*address` if that is free. Returns the other view, or null. */
char *touches_map(uint64_t *address, size_t bytes);
void touches_unmap(uint64_t address);

/* After a GPU may have taken pages, the CPU's next access to each counts again. */
void touches_protect_again(void);

/* Those since the last call, as MESSAGE_TOUCHES has them, to be freed. Each thread's stay in order.
 */
uint64_t *touches_take(size_t *count);

/* A system call does not fault, but fails. So it gets the other view of a buffer, if that has one,
 * and then tells how much it used. */
void *touches_redirect(uintptr_t address, size_t bytes);
void touches_note(uintptr_t start, size_t bytes, bool writes);

/* As sigaction for SIGSEGV: the program's handler gets the faults that are not for managed memory.
 */
int touches_set_next_handler(const struct sigaction *action, struct sigaction *old);
