/* One instruction at a time, mostly at the edges. The results were worked out by hand from the PTX
 * ISA manual. */
#include "tests/capture/emulator/rig.h"
#include "tests/support/support.h"

#define ALL UINT64_MAX
#define ONE 0x3f800000
#define NAN32 0x7fffffff
#define INF32 0x7f800000
#define ONE64 0x3ff0000000000000

/* The sources are in registers 1 to 3, of every width. The result goes to register 0 of any. */
static const struct {
    const char *statements;
    uint64_t sources[3], result;
} cases[] = {
    {"add.s32 %r0, %r1, %r2;", {0x7fffffff, 1}, 0x80000000},
    {"add.sat.s32 %r0, %r1, %r2;", {0x7fffffff, 1}, 0x7fffffff},
    {"sub.sat.s32 %r0, %r1, %r2;", {0x80000000, 1}, 0x80000000},
    {"add.u16x2 %r0, %r1, %r2;", {0x0001ffff, 0x00010002}, 0x00020001},
    {"add.cc.u64 %d4, %d1, %d2; addc.u64 %d0, %d3, 0;", {ALL, 1, 5}, 6},
    {"sub.cc.u32 %r4, %r1, %r2; subc.u32 %r0, %r3, 0;", {1, 2, 5}, 4},
    {"sub.cc.u32 %r4, %r1, %r2; subc.u32 %r0, %r3, 0;", {2, 2, 5}, 5},
    {"mad.lo.cc.u32 %r4, %r1, %r2, %r3; madc.hi.u32 %r0, %r1, %r2, 0;", {ALL, 2, 2}, 2},
    {"mul.hi.s32 %r0, %r1, %r2;", {ALL, 5}, 0xffffffff},
    {"mul.hi.u32 %r0, %r1, %r2;", {ALL, 5}, 4},
    {"mul.hi.u64 %d0, %d1, %d2;", {ALL, ALL}, ALL - 1},
    {"mul.hi.s64 %d0, %d1, %d2;", {ALL << 62, 8}, ALL - 1},
    {"mul.hi.s16 %h0, %h1, %h2;", {0x8000, 4}, 0xfffe},
    {"mul.wide.s32 %d0, %r1, %r2;", {ALL, 3}, ALL - 2},
    {"mul.wide.s16 %r0, %h1, %h2;", {0xffff, 3}, 0xfffffffd},
    {"mul.wide.s32 %d4, %r1, 4; add.s64 %d0, %d2, %d4;", {ALL, 100}, 96},
    {"shl.b64 %d4, %d1, 3; add.s64 %d0, %d4, %d2;", {0x100000001, 100}, 0x80000006c},
    {"mul24.lo.s32 %r0, %r1, %r2;", {0x1ffffff, 2}, 0xfffffffe},
    {"mul24.hi.u32 %r0, %r1, %r2;", {0x800000, 0x10}, 0x800},
    {"div.s32 %r0, %r1, %r2;", {0xfffffff9, 2}, 0xfffffffd},
    {"rem.s32 %r0, %r1, %r2;", {0xfffffff9, 2}, 0xffffffff},
    {"div.s64 %d0, %d1, %d2;", {ALL << 63, ALL}, ALL << 63},
    {"div.u16 %h0, %h1, %h2;", {0x1ffff, 2}, 0x7fff},
    {"abs.s16 %h0, %h1;", {0xfffb}, 5},
    {"min.s32 %r0, %r1, %r2;", {ALL, 1}, 0xffffffff},
    {"min.u64 %d0, %d1, %d2;", {ALL, 1}, 1},
    {"max.relu.s32 %r0, %r1, %r2;", {ALL, ALL - 1}, 0},
    {"sad.s32 %r0, %r1, %r2, %r3;", {ALL, 3, 10}, 14},
    {"dp4a.u32.s32 %r0, %r1, %r2, %r3;", {0xff030201, 0xff010101, 1000}, 751},
    {"dp2a.hi.s32.s32 %r0, %r1, %r2, %r3;", {0xffff0002, 0x03040000, 0}, 5},

    {"shl.b32 %r0, %r1, %r2;", {1, 32}, 0},
    {"shr.s32 %r0, %r1, %r2;", {0x80000000, 100}, 0xffffffff},
    {"shr.u16 %h0, %h1, %r2;", {0x18000, 15}, 1},
    {"shr.s64 %d0, %d1, %r2;", {ALL << 63, 62}, ALL - 1},
    {"shf.l.wrap.b32 %r0, %r1, %r2, %r3;", {0x80000000, 1, 33}, 3},
    {"shf.r.clamp.b32 %r0, %r1, %r2, %r3;", {5, 9, 40}, 9},
    {"cnot.b32 %r0, %r1;", {0}, 1},
    {"lop3.b32 %r0, %r1, %r2, %r3, 0x1a;", {0xf0, 0xcc, 0xaa}, 0x1a},
    {"popc.b64 %r0, %d1;", {ALL << 3}, 61},
    {"clz.b32 %r0, %r1;", {0}, 32},
    {"clz.b64 %r0, %d1;", {0x100}, 55},
    {"brev.b32 %r0, %r1;", {6}, 0x60000000},
    {"bfind.s32 %r0, %r1;", {0xfffffff0}, 3},
    {"bfind.u32 %r0, %r1;", {0}, 0xffffffff},
    {"bfind.shiftamt.u64 %r0, %d1;", {1}, 63},
    {"bfe.s32 %r0, %r1, %r2, %r3;", {0x0a00, 8, 4}, 0xfffffffa},
    {"bfe.s32 %r0, %r1, %r2, %r3;", {0x80000000, 28, 8}, 0xfffffff8},
    {"bfe.s32 %r0, %r1, %r2, %r3;", {ALL, 4, 0}, 0},
    {"bfi.b32 %r0, %r1, %r2, %r3, 8;", {0xabc, 0x11111111, 28}, 0xc1111111},
    {"szext.wrap.s32 %r0, %r1, %r2;", {0x18, 4}, 0xfffffff8},
    {"bmsk.clamp.b32 %r0, %r1, %r2;", {30, 4}, 0xc0000000},
    {"fns.b32 %r0, %r1, %r2, %r3;", {0xaaaaaaaa, 2, ALL}, 1},
    {"prmt.b32 %r0, %r1, %r2, %r3;", {0x33221180, 0x77665544, 0x8074}, 0xff807744},
    {"prmt.b32.f4e %r0, %r1, %r2, %r3;", {0x33221100, 0x77665544, 1}, 0x44332211},
    {"mov.b64 %d0, {%r1, %r2};", {1, 2}, 0x200000001},
    {"mov.b32 {_, %h0}, %r1;", {0x12345678}, 0x1234},

    {"setp.lt.s32 %p0, %r1, %r2;", {ALL, 0}, 1},
    {"setp.lo.u32 %p0, %r1, %r2;", {ALL, 0}, 0},
    {"setp.eq.b16 %p0, %h1, %h2;", {0x10005, 5}, 1},
    {"setp.ne.f32 %p0, %r1, %r2;", {NAN32, 0}, 0},
    {"setp.neu.f32 %p0, %r1, %r2;", {NAN32, 0}, 1},
    {"setp.eq.ftz.f32 %p0, %r1, %r2;", {1, 0x80000000}, 1},
    {"setp.gt.and.s32 %p4|%p0, %r1, %r2, !%p3;", {1, 2, 0}, 1},
    {"set.le.f32.s32 %r0, %r1, %r2;", {1, 1}, ONE},
    {"slct.b32.f32 %r0, %r1, %r2, %r3;", {1, 2, 0x80000000}, 1},
    {"testp.subnormal.f32 %p0, %r1;", {0x807fffff}, 1},
    {"@!%p1 mov.b32 %r0, 7; @%p1 mov.b32 %r0, 9;", {0}, 7},

    /* 0x33800000 is half the distance from 1 to the next number. */
    {"add.rn.f32 %r0, %r1, %r2;", {ONE, 0x33800000}, ONE},
    {"add.rn.f32 %r0, %r1, %r2;", {ONE + 1, 0x33800000}, ONE + 2},
    {"add.rp.f32 %r0, %r1, %r2;", {ONE, 1}, ONE + 1},
    {"sub.rz.f32 %r0, %r1, %r2;", {ONE, 1}, ONE - 1},
    {"sub.rm.f32 %r0, %r1, %r2;", {ONE, ONE}, 0x80000000},
    {"add.rp.f64 %d0, %d1, %d2;", {ONE64, 1}, ONE64 + 1},
    {"add.f32 %r0, %r1, %r2;", {1, 2}, 3},
    {"add.ftz.f32 %r0, %r1, %r2;", {1, 2}, 0},
    {"mul.ftz.f32 %r0, %r1, %r2;", {0x80800000, 0x3f000000}, 0x80000000},
    {"add.sat.f32 %r0, %r1, %r2;", {NAN32, ONE}, 0},
    {"mul.rz.f32 %r0, %r1, %r2;", {0x7f000000, 0x7f000000}, INF32 - 1},
    {"fma.rn.f32 %r0, %r1, %r2, %r3;", {ONE + 1, ONE + 1, 0xbf800002}, 0x28800000},
    {"div.rz.f32 %r0, %r1, %r2;", {ONE, 0x40400000}, 0x3eaaaaaa},
    {"div.approx.f32 %r0, %r1, %r2;", {0x7f000000, 0x7f000000}, 0},
    {"sqrt.rp.f32 %r0, %r1;", {0x40000000}, 0x3fb504f4},
    {"rsqrt.approx.f32 %r0, %r1;", {0x80000000}, 0xff800000},
    {"ex2.approx.f32 %r0, %r1;", {0x40400000}, 0x41000000},
    {"lg2.approx.f32 %r0, %r1;", {0}, 0xff800000},
    {"min.f32 %r0, %r1, %r2;", {NAN32, ONE}, ONE},
    {"min.f32 %r0, %r1, %r2;", {0, 0x80000000}, 0x80000000},
    {"max.f64 %d0, %d1, %d2;", {ALL << 63, 0}, 0},
    {"max.NaN.f32 %r0, %r1, %r2;", {0xffc00000, ONE}, NAN32},
    {"copysign.f32 %r0, %r1, %r2;", {0x80000000, ONE}, 0xbf800000},

    {"add.f16x2 %r0, %r1, %r2;", {0x3c007bff, 0x10004c00}, 0x3c007c00},
    {"mul.f16 %h0, %h1, %h2;", {3, 0x3800}, 2},
    /* The product is a tie, which the least addend breaks. */
    {"fma.rn.f16 %h0, %h1, %h2, %h3;", {0x3c03, 0x3e00, 1}, 0x3e05},
    {"fma.rn.relu.bf16 %h0, %h1, %h2, %h3;", {0xbf80, 0x3f80, 0}, 0},

    {"cvt.s32.s8 %r0, %r1;", {0x180}, 0xffffff80},
    {"cvt.u64.s32 %d0, %r1;", {0x80000000}, ALL << 31},
    {"cvt.s8.s32 %r0, %r1;", {0x1ff}, 0xffffffff},
    {"cvt.sat.u8.s32 %r0, %r1;", {ALL}, 0},
    {"cvt.sat.s32.u64 %r0, %d1;", {ALL}, 0x7fffffff},
    {"cvt.pack.sat.u8.s32.b32 %r0, %r1, %r2, %r3;", {300, ALL, 0x1234}, 0x1234ff00},
    {"cvt.rni.s32.f32 %r0, %r1;", {0x40200000}, 2},
    {"cvt.rmi.s32.f32 %r0, %r1;", {0x80000001}, 0xffffffff},
    {"cvt.rmi.ftz.s32.f32 %r0, %r1;", {0x80000001}, 0},
    {"cvt.rzi.s32.f32 %r0, %r1;", {INF32}, 0x7fffffff},
    {"cvt.rzi.u32.f32 %r0, %r1;", {0xbf800000}, 0},
    {"cvt.rzi.s32.f32 %r0, %r1;", {NAN32}, 0},
    {"cvt.rzi.s64.f32 %d0, %r1;", {NAN32}, ALL << 63},
    {"cvt.rzi.u64.f64 %d0, %d1;", {0x43e0000000000001}, 0x8000000000000800},
    {"cvt.rpi.f32.f32 %r0, %r1;", {0xbf000000}, 0x80000000},
    {"cvt.rn.f32.u32 %r0, %r1;", {0xffffffff}, 0x4f800000},
    {"cvt.rz.f32.u32 %r0, %r1;", {0xffffffff}, 0x4f7fffff},
    {"cvt.rm.f64.s64 %d0, %d1;", {0x7fffffffffffffff}, 0x43dfffffffffffff},
    {"cvt.rp.f32.f64 %r0, %d1;", {ONE64 + 1}, ONE + 1},
    {"cvt.rn.f16.f32 %h0, %r1;", {0x477ff000}, 0x7c00},
    {"cvt.rz.f16.f32 %h0, %r1;", {0x4f000000}, 0x7bff},
    {"cvt.rn.f16.f64 %h0, %d1;", {0x3ff0020000000001}, 0x3c01},
    {"cvt.f32.f16 %r0, %h1;", {1}, 0x33800000},
    {"cvt.rn.bf16x2.f32 %r0, %r1, %r2;", {0x3f808000, 0x3f818000}, 0x3f803f82},
    {"cvt.rna.tf32.f32 %r0, %r1;", {0x3f801000}, 0x3f802000},
    {"cvt.rn.satfinite.e4m3x2.f32 %h0, %r1, %r2;", {INF32, ONE}, 0x7e38},
    {"cvt.rn.f16x2.e4m3x2 %r0, %h1;", {0x7e01}, 0x5f001800},

    {".local .b32 l; st.local.b32 [l], %r1; ld.local.s8 %d0, [l+1];", {0x8000}, ALL << 7},
    {".local .align 8 .b16 l[4]; st.local.b64 [l], %d1; ld.local.v2.u16 {%h4, %h0}, [l+4];",
     {0x0004000300020001},
     4},
};

/* Sources that the compiler knows, or lanes that sit out, make it choose other steps. */
static const char *const preludes[] = {
    "ld.global.v2.u64 {%d1, %d2}, [%words+512]; ld.global.u64 %d3, [%words+528];",
    "ld.param.u64 %d1, [a]; ld.param.u64 %d2, [b]; ld.param.u64 %d3, [c];",
};

START_TEST(an_instruction_does_as_the_manual_says)
{
    g_autoptr(Rig) rig = rig_new();
    memcpy(rig->arguments, cases[_i].sources, sizeof rig->arguments);
    memcpy(rig->doublewords + 64, cases[_i].sources, sizeof rig->arguments);
    for (unsigned way = 0; way < 4; way++) {
        unsigned idle_lane = way / 2 ? 5 : WARP_LANES;
        g_autoptr(GString) body = g_string_new(preludes[way % 2]);
        for (int k = 1; k <= 3; k++)
            g_string_append_printf(body,
                                   "cvt.u32.u64 %%r1%d, %%d%d; cvt.u16.u64 %%h%d, %%d%d;"
                                   "setp.ne.u64 %%p%d, %%d%d, 0; mov.b32 %%r%d, %%r1%d;",
                                   k, k, k, k, k, k, k, k);
        g_string_append_printf(
            body,
            "mov.b32 %%r0, 0; mov.b64 %%d0, 0; mov.b16 %%h0, 0; mov.pred %%p0, 0;"
            "setp.eq.u32 %%p7, %%i, %u; @%%p7 bra after; %s after: cvt.u64.u32 %%d5, %%r0;"
            "cvt.u64.u16 %%d6, %%h0; selp.u64 %%d7, 1, %%d0, %%p0; or.b64 %%d5, %%d5, %%d6;"
            "or.b64 %%d5, %%d5, %%d7; mad.wide.u32 %%d8, %%i, 8, %%words;"
            "st.global.u64 [%%d8], %%d5;",
            idle_lane, cases[_i].statements);
        ck_assert_msg(rig_run(rig, "", body->str), "%s", rig->failure);
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            if (rig->doublewords[lane] != (lane == idle_lane ? 0 : cases[_i].result))
                ck_abort_msg("%s gives 0x%" PRIx64 " in lane %u, way %u", cases[_i].statements,
                             rig->doublewords[lane], lane, way);
    }
}

/* Each of the 32 lanes applies its index plus 1, as %r1, to a word that starts as `before`. */
static const struct {
    const char *operation;
    uint32_t before, after;
} atomics[] = {
    {"add.u32", 1, 529}, {"inc.u32", 0, 32},   {"dec.u32", 40, 30},         {"min.s32", ~0U, ~0U},
    {"min.u32", ~0U, 1}, {"max.s32", ~0U, 32}, {"xor.b32", 0x100, 0x120},   {"and.b32", ~0U, 0},
    {"or.b32", 0, 63},   {"exch.b32", 7, 32},  {"add.noftz.f16x2", 0, 528},
};

START_TEST(an_atomic_takes_every_lane_in_turn)
{
    g_autoptr(Rig) rig = rig_new();
    g_autofree char *body = g_strdup_printf(
        ".shared .b32 s; st.shared.b32 [s], %u; add.u32 %%r1, %%i, 1;"
        "atom.global.%s %%r2, [%%words], %%r1; atom.shared.%s %%r3, [s], %%r1;"
        "ld.shared.b32 %%r4, [s]; st.global.b32 [%%words+4], %%r4; st.global.b32 [%%own+8], %%r2;",
        atomics[_i].before, atomics[_i].operation, atomics[_i].operation);
    rig->words[0] = atomics[_i].before;
    ck_assert_msg(rig_run(rig, "", body), "%s", rig->failure);
    ck_assert_uint_eq(rig->words[0], atomics[_i].after);
    ck_assert_uint_eq(rig->words[1], atomics[_i].after);
    ck_assert_uint_eq(rig->words[2], atomics[_i].before);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_instruction_does_as_the_manual_says, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, an_atomic_takes_every_lane_in_turn, 0, G_N_ELEMENTS(atomics));
}
