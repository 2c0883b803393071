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

#include <asm/msr.h>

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
static bool never __initdata;

static enum amd_retire_support support __ro_after_init = AMD_RETIRE_ABSENT;

int amd_retire_hw_config(struct perf_event *event)
{
	int ret;

	/* Such an event would be forwarded to IBS, which ignores the term. */
	if (amd_retire_wants_exact(event) && event->attr.precise_ip)
		return -EINVAL;

	ret = amd_pmu_hw_config(event);
	if (ret)
		return ret;

	ret = amd_retire_classify(event, READ_ONCE(current_mode));
	if (ret)
		return ret;

	return amd_retire_wants_exact(event) && support != AMD_RETIRE_AVAILABLE ? -EOPNOTSUPP : 0;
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

	if (mode != AMD_RETIRE_OFF && support != AMD_RETIRE_AVAILABLE)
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
	return support == AMD_RETIRE_ABSENT ? 0 : attr->mode;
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

	if (mode >= 0) {
		current_mode = mode;
		enabled_at_boot = mode != AMD_RETIRE_OFF;
		never = false;
	} else if (!strcmp(str, "never")) {
		never = true;
	} else {
		pr_warn("amd_retire_erratum: ignoring '%s': not auto, strict, off or never\n", str);
	}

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

/* KVM drops the bit silently, and other hypervisors fault on it. */
static bool __init correction_bit_reads_back(void)
{
	unsigned int msr = x86_pmu_config_addr(AMD_RETIRE_PMC);
	u32 stop = ARCH_PERFMON_EVENTSEL_ENABLE | ARCH_PERFMON_EVENTSEL_INT;
	u32 correct = upper_32_bits(AMD_RETIRE_EVENTSEL_CORRECT);
	u32 low, high;
	bool kept;

	/* Firmware may be using the counter, so leave it as it was. */
	if (rdmsr_safe(msr, &low, &high) || wrmsr_safe(msr, low & ~stop, high | correct))
		return false;

	kept = msr_clear_bit(msr, AMD_RETIRE_CORRECT_BIT) > 0;
	wrmsr_safe(msr, low, high);

	return kept;
}

static const char * __init find_obstacle(void)
{
	/* A hypervisor may keep the bit, and still not give it to the real PMC2. */
	if (cpu_feature_enabled(X86_FEATURE_HYPERVISOR) && !enabled_at_boot)
		return "under a hypervisor";

	return correction_bit_reads_back() ? NULL : "bit 43 of PERF_CTL2 does not read back";
}

enum amd_retire_support __init amd_retire_init(void)
{
	const char *obstacle;

	if (!amd_retire_detect())
		return support;

	if (never) {
		pr_info("AMD erratum 1292 workaround: never\n");
		return support;
	}

	obstacle = find_obstacle();
	if (obstacle) {
		pr_info("AMD erratum 1292 workaround: off, and unavailable: %s\n", obstacle);
		current_mode = AMD_RETIRE_OFF;
		support = AMD_RETIRE_UNAVAILABLE;
	} else {
		pr_info("AMD erratum 1292 workaround: %s\n", mode_names[current_mode]);
		support = AMD_RETIRE_AVAILABLE;
	}

	return support;
}
