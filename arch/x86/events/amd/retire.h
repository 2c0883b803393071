/* SPDX-License-Identifier: GPL-2.0 */
/* Erratum 1292: see Documentation/arch/x86/amd-retire-erratum.rst */
#ifndef _X86_EVENTS_AMD_RETIRE_H
#define _X86_EVENTS_AMD_RETIRE_H

#include <linux/bits.h>
#include <linux/perf_event.h>
#include <linux/sysfs.h>

/* The one counter that can correct, and the PERF_CTL bit that makes it */
#define AMD_RETIRE_PMC			2
#define AMD_RETIRE_EVENTSEL_CORRECT	BIT_ULL(43)

/* The exact=1 term, in attr.config1 */
#define AMD_RETIRE_CONFIG1_EXACT	BIT_ULL(0)

enum amd_retire_mode {
	AMD_RETIRE_AUTO,
	AMD_RETIRE_STRICT,
	AMD_RETIRE_OFF,
};

static inline bool amd_retire_wants_exact(struct perf_event *event)
{
	return event->attr.config1 & AMD_RETIRE_CONFIG1_EXACT;
}

static inline bool amd_retire_is_corrected(struct perf_event *event)
{
	return event->hw.config & AMD_RETIRE_EVENTSEL_CORRECT;
}

/* retire.c */
void amd_retire_placement_init(void);
int amd_retire_classify(struct perf_event *event, enum amd_retire_mode mode);

/* retire_mode.c */
extern const struct attribute_group amd_retire_mode_group;
extern const struct attribute_group amd_retire_format_group;
void amd_retire_init(void);

/* retire_reload.c */
void amd_retire_reload_init(void);
void amd_retire_stop_reloading(void);

#endif /* _X86_EVENTS_AMD_RETIRE_H */
