/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_GMON_H
#define __PERF_GMON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <linux/types.h>

/* gprof drops the lowest bit of an address, so a finer bin would lose samples. */
#define GMON_BIN_BYTES		2

/* GNU gprof adds up the records for a bin in 32 bits. */
#define GMON_GNU_MAX_COUNT	UINT32_MAX

enum gmon_format {
	GMON_FORMAT_GNU,
	GMON_FORMAT_BSD,
	GMON_FORMAT_BSD_WIDE,
};

/**
 * struct gmon_target - the binary that a file describes, and takes its layout from
 * @is_64_bit: addresses have 8 bytes, not 4
 * @big_endian: the byte order
 */
struct gmon_target {
	bool is_64_bit;
	bool big_endian;
};

/**
 * struct gmon_bin - a bin of the histogram
 * @addr: its link-time address, a multiple of GMON_BIN_BYTES
 * @count: its height
 */
struct gmon_bin {
	u64 addr;
	u64 count;
};

/**
 * struct gmon_arc - an edge of the call graph
 * @caller: a link-time address in the calling function
 * @callee: one in the called function
 * @count: what gprof shows as calls
 */
struct gmon_arc {
	u64 caller;
	u64 callee;
	u64 count;
};

/**
 * struct gmon_profile - the contents of a gmon file
 * @bins: at least one, by rising address, with no address twice
 * @nr_bins: how many
 * @arcs: in any order
 * @nr_arcs: how many
 * @rate: how many counts make one of @dimension, from 1 to INT32_MAX
 * @dimension: the unit that gprof shows; the BSD formats do not store it
 */
struct gmon_profile {
	struct gmon_bin *bins;
	size_t nr_bins;
	struct gmon_arc *arcs;
	size_t nr_arcs;
	u32 rate;
	const char *dimension;
};

/**
 * struct gmon_clipped - what did not fit in the counters of a format
 * @bins: how many bins saturated
 * @counts: how much they lost between them
 */
struct gmon_clipped {
	u64 bins;
	u64 counts;
};

int gmon__write(FILE *fp, enum gmon_format format, struct gmon_target target,
		const struct gmon_profile *profile, struct gmon_clipped *clipped);

#endif /* __PERF_GMON_H */
