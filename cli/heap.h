#pragma once

/* Makes all threads allocate from one heap, whose start is in huge pages. A short replay otherwise
 * spends a tenth of its time in page faults. It suits a process with one busy thread. */
void heap_use_huge_pages(void);
