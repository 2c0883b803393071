// SPDX-License-Identifier: GPL-2.0
/* report-spread FAULTS: spread page faults over 1024 functions, three calls deep. */
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE		4096
#define FUNCTIONS	1024

/* Asking for the frame's address makes the compiler keep a frame pointer. */
#define KEEP(value)	asm volatile("" : : "r" (value), "r" (__builtin_frame_address(0)))

#define TIMES_4(f, n)	f(n##0) f(n##1) f(n##2) f(n##3)
#define TIMES_16(f, n)	TIMES_4(f, n##0) TIMES_4(f, n##1) TIMES_4(f, n##2) TIMES_4(f, n##3)
#define TIMES_64(f, n)	TIMES_16(f, n##0) TIMES_16(f, n##1) TIMES_16(f, n##2) TIMES_16(f, n##3)
#define TIMES_256(f, n)	TIMES_64(f, n##0) TIMES_64(f, n##1) TIMES_64(f, n##2) TIMES_64(f, n##3)
#define TIMES_1024(f)	TIMES_256(f, 0) TIMES_256(f, 1) TIMES_256(f, 2) TIMES_256(f, 3)

#define DEFINE(n)	static __attribute__((noipa)) void touch_##n(char *page) { KEEP(*page); }
#define LIST(n)		touch_##n,

TIMES_1024(DEFINE)

static void (*const touch[FUNCTIONS])(char *page) = { TIMES_1024(LIST) };

static __attribute__((noipa)) void touch_all(char *pages, long nr)
{
	for (long i = 0; i < nr; i++)
		touch[i](pages + i * PAGE);
	KEEP(madvise(pages, nr * PAGE, MADV_DONTNEED));
}

int main(int argc, char **argv)
{
	char *pages = mmap(NULL, FUNCTIONS * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || pages == MAP_FAILED)
		return 1;

	for (long left = atol(argv[1]); left > 0; left -= FUNCTIONS)
		touch_all(pages, left < FUNCTIONS ? left : FUNCTIONS);
	KEEP(pages);
	return 0;
}
