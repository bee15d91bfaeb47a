/* Keeping a process that runs for months from hoarding freed memory. Only glibc's allocator needs telling. */
#ifndef STENO_APP_SERVER_HEAP_H
#define STENO_APP_SERVER_HEAP_H

/* Before connections get threads. Left alone, they spread over eight heaps for each core, and every heap in
 * time grows to the size of the busiest moment. */
void heap_share(void);
/* Gives what has been freed back to the system. */
void heap_trim(void);

#endif
