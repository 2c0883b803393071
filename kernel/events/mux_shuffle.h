/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_MUX_SHUFFLE_H
#define _KERNEL_EVENTS_MUX_SHUFFLE_H

#include <linux/perf_event.h>
#include <linux/prandom.h>
#include <linux/sysfs.h>

/* The most groups that one rotation chooses from */
#define PERF_MUX_WINDOW		32

/* core.c */
struct perf_event *perf_event_groups_first(struct perf_event_groups *groups, int cpu,
					   struct pmu *pmu, struct cgroup *cgrp);
struct perf_event *perf_event_groups_next(struct perf_event *event, struct pmu *pmu);
void perf_event_groups_insert(struct perf_event_groups *groups, struct perf_event *event);
void perf_event_groups_delete(struct perf_event_groups *groups, struct perf_event *event);

/* mux_shuffle.c */
extern const struct attribute_group perf_mux_shuffle_group;

void perf_mux_first_turn(struct perf_event_context *ctx, struct pmu *pmu, int cpu,
			 struct rnd_state *rng);
void perf_mux_next_turn(struct perf_event_context *ctx, struct pmu *pmu, int cpu,
			struct rnd_state *rng);

bool perf_mux_rotate(struct perf_event_pmu_context *epc);
void perf_mux_sched_in(struct perf_event_pmu_context *epc);
void perf_mux_sched_out(struct perf_event_pmu_context *epc);
void perf_mux_inherit(struct perf_event *group, struct perf_event_context *child_ctx);

#endif /* _KERNEL_EVENTS_MUX_SHUFFLE_H */
