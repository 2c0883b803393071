// SPDX-License-Identifier: GPL-2.0
/* known-split ROUNDS: of every ten page faults, take three in one function. */
#include <stdlib.h>
#include <sys/mman.h>

#define PAGE	4096
#define ROUND	10

static __always_inline void touch(const char *pages, int nr)
{
	for (int i = 0; i < nr; i++)
		asm volatile("" : : "r" (pages[i * PAGE]) : "memory");
}

__attribute__((noipa)) void three_tenths(const char *pages)
{
	touch(pages, 3);
}

__attribute__((noipa)) void seven_tenths(const char *pages)
{
	touch(pages + 3 * PAGE, 7);
}

int main(int argc, char **argv)
{
	char *pages = mmap(NULL, ROUND * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || pages == MAP_FAILED)
		return 1;

	for (long rounds = atol(argv[1]); rounds > 0; rounds--) {
		three_tenths(pages);
		seven_tenths(pages);
		madvise(pages, ROUND * PAGE, MADV_DONTNEED);
	}
	return 0;
}
