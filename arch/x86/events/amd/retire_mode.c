// SPDX-License-Identifier: GPL-2.0
/*
 * Detection of erratum 1292, and the controls of its workaround: the boot
 * option, the sysfs file and the exact=1 event term.
 */
#include <linux/cpufeature.h>
#include <linux/device.h>
#include <linux/init.h>
#include <linux/perf_event.h>
#include <linux/printk.h>
#include <linux/string.h>

#include "../perf_event.h"
#include "retire.h"

static const char * const mode_names[] = {
	[AMD_RETIRE_AUTO]	= "auto",
	[AMD_RETIRE_STRICT]	= "strict",
	[AMD_RETIRE_OFF]	= "off",
};

static enum amd_retire_mode current_mode =
	IS_ENABLED(CONFIG_PERF_EVENTS_AMD_RETIRE_STRICT) ? AMD_RETIRE_STRICT :
	IS_ENABLED(CONFIG_PERF_EVENTS_AMD_RETIRE_OFF) ? AMD_RETIRE_OFF : AMD_RETIRE_AUTO;

static bool enabled_at_boot __initdata;
static bool has_erratum __ro_after_init;
static bool can_correct __ro_after_init;

static int (*base_hw_config)(struct perf_event *event) __ro_after_init;

static int amd_retire_hw_config(struct perf_event *event)
{
	int ret;

	/* Such an event would be forwarded to IBS, which ignores the term. */
	if (amd_retire_wants_exact(event) && event->attr.precise_ip)
		return -EINVAL;

	ret = base_hw_config(event);
	if (ret)
		return ret;

	if (event->parent) {
		event->hw.flags |= event->parent->hw.flags &
				   (PERF_X86_EVENT_RETIRE | PERF_X86_EVENT_RETIRE_STRICT);
		return 0;
	}

	ret = amd_retire_classify(event, READ_ONCE(current_mode));
	if (ret)
		return ret;

	return amd_retire_wants_exact(event) && !can_correct ? -EOPNOTSUPP : 0;
}

static ssize_t retire_erratum_show(struct device *dev, struct device_attribute *attr,
				   char *buf)
{
	return sysfs_emit(buf, "%s\n", mode_names[READ_ONCE(current_mode)]);
}

static ssize_t retire_erratum_store(struct device *dev, struct device_attribute *attr,
				    const char *buf, size_t count)
{
	int mode = sysfs_match_string(mode_names, buf);

	if (mode < 0)
		return mode;

	if (mode != AMD_RETIRE_OFF && !can_correct)
		return -EOPNOTSUPP;

	WRITE_ONCE(current_mode, mode);
	return count;
}

static DEVICE_ATTR_RW(retire_erratum);
PMU_FORMAT_ATTR(exact, "config1:0");

static struct attribute *mode_attrs[] = {
	&dev_attr_retire_erratum.attr,
	NULL,
};

static struct attribute *format_attrs[] = {
	&format_attr_exact.attr,
	NULL,
};

static umode_t amd_retire_is_visible(struct kobject *kobj, struct attribute *attr, int i)
{
	return has_erratum ? attr->mode : 0;
}

const struct attribute_group amd_retire_mode_group = {
	.attrs		= mode_attrs,
	.is_visible	= amd_retire_is_visible,
};

const struct attribute_group amd_retire_format_group = {
	.name		= "format",
	.attrs		= format_attrs,
	.is_visible	= amd_retire_is_visible,
};

static int __init amd_retire_setup(char *str)
{
	int mode = sysfs_match_string(mode_names, str);

	if (mode < 0) {
		pr_warn("amd_retire_erratum: ignoring '%s': not auto, strict or off\n", str);
		return 1;
	}

	current_mode = mode;
	enabled_at_boot = mode != AMD_RETIRE_OFF;
	return 1;
}
__setup("amd_retire_erratum=", amd_retire_setup);

static bool __init amd_retire_detect(void)
{
	/* Not X86_FEATURE_ZEN3: its other models are not affected. */
	if (boot_cpu_data.x86_vendor != X86_VENDOR_AMD ||
	    boot_cpu_data.x86 != 0x19 || boot_cpu_data.x86_model > 0x0f)
		return false;

	/* A hypervisor can pair that model number with a later PMU. */
	return x86_pmu.version < 2;
}

/* Call this last: it replaces callbacks that depend on the PMU's features. */
void __init amd_retire_init(void)
{
	has_erratum = amd_retire_detect();
	if (!has_erratum)
		return;

	base_hw_config = x86_pmu.hw_config;
	x86_pmu.hw_config = amd_retire_hw_config;

	/* Hypervisors are known to drop bit 43 silently, or to fault on it. */
	can_correct = enabled_at_boot || !cpu_feature_enabled(X86_FEATURE_HYPERVISOR);
	if (can_correct) {
		amd_retire_placement_init();
		amd_retire_reload_init();
	} else {
		current_mode = AMD_RETIRE_OFF;
	}
}
