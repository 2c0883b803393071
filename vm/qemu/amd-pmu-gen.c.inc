/*
 * AMD Zen3 core performance counters: the code added to each TB
 *
 * A TB pays for all of its instructions on entry, and is refunded those that
 * do not retire.  See amd-pmu.c.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#define PMU_TALLY(s, field) \
    (offsetof(CPUX86State, pmu.tally[0].field) + \
     amd_pmu_mode((s)->flags) * sizeof(AmdPmuTally))

static void gen_pmu_increment(size_t offset)
{
    TCGv_i32 t = tcg_temp_new_i32();

    tcg_gen_ld_i32(t, cpu_env, offset);
    tcg_gen_addi_i32(t, t, 1);
    tcg_gen_st_i32(t, cpu_env, offset);
    tcg_temp_free_i32(t);
}

/* Call this after the last thing in the instruction that can fault. */
static void gen_pmu_branch(DisasContext *s, AmdPmuBranch kind)
{
    gen_pmu_increment(PMU_TALLY(s, branches) + kind * sizeof(uint32_t));
}

/* The current instruction, the last of its TB, faults or will run again. */
static void gen_pmu_refund(DisasContext *s)
{
    gen_pmu_increment(PMU_TALLY(s, budget));
}

static void gen_pmu_tb_start(DisasContext *s)
{
    TCGLabel *within_budget = gen_new_label();
    TCGv_i32 budget = tcg_temp_new_i32();

    tcg_gen_ld_i32(budget, cpu_env, PMU_TALLY(s, budget));
    /* gen_pmu_tb_stop() fills in the length, once it is known. */
    tcg_gen_sub_i32(budget, budget, tcg_constant_i32(0));
    s->pmu_charge = tcg_last_op();
    tcg_gen_st_i32(budget, cpu_env, PMU_TALLY(s, budget));
    tcg_gen_brcondi_i32(TCG_COND_GE, budget, 0, within_budget);
    tcg_temp_free_i32(budget);

    gen_helper_amd_pmu_limit(cpu_env);
    gen_set_label(within_budget);
}

static void gen_pmu_tb_stop(DisasContext *s)
{
    tcg_set_insn_param(s->pmu_charge, 2,
                       tcgv_i32_arg(tcg_constant_i32(s->base.num_insns)));
}
