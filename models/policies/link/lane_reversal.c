#include <umsim/policy.h>

enum { LANES, PERIOD, SATURATION, PAUSE };
enum { REVERSALS };

typedef struct {
    uint64_t busy_ps[2];
    int64_t turned; /* lanes that direction 0 has gained */
} Link;

typedef struct {
    uint64_t since_ps;
    Link *links;
} State;

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->links =
        umsim_allocate(context, umsim_link_count(context) * sizeof(Link));
}

static void balance(UmsimContext *context, unsigned index, Link *link, uint64_t full_ps)
{
    bool full[2];
    for (unsigned direction = 0; direction < 2; direction++) {
        uint64_t busy_ps = umsim_link_busy_ps(context, index, direction);
        full[direction] = busy_ps >= link->busy_ps[direction] + full_ps;
        link->busy_ps[direction] = busy_ps;
    }
    int64_t lanes = (int64_t)umsim_parameter(context, LANES);
    int64_t step = full[0] && full[1] ? (link->turned < 0) - (link->turned > 0) : full[0] - full[1];
    if (!step || link->turned + step == lanes || link->turned + step == -lanes)
        return;
    link->turned += step;
    umsim_split_link(context, index, (uint64_t)((lanes + link->turned) * 500000 / lanes),
                     umsim_parameter(context, PAUSE));
    umsim_count(context, REVERSALS, 1);
}

/* A link without traffic needs no decision, so traffic stands in for a timer. */
static void tick(UmsimContext *context)
{
    State *state = umsim_state(context);
    uint64_t elapsed_ps = umsim_now_ps(context) - state->since_ps;
    if (elapsed_ps < umsim_parameter(context, PERIOD))
        return;
    state->since_ps += elapsed_ps;
    for (unsigned link = 0; link < umsim_link_count(context); link++)
        if (umsim_link_joins_peers(context, link))
            balance(context, link, &state->links[link],
                    elapsed_ps / 1000000 * umsim_parameter(context, SATURATION));
}

static void send(UmsimContext *context, UmsimRequest *request)
{
    (void)request;
    tick(context);
}

static void on_move(UmsimContext *context, const UmsimMove *move)
{
    (void)move;
    tick(context);
}

const UmsimPolicy lane_reversal_policy = {
    UMSIM_POLICY_HEADER,
    .name = "lane-reversal",
    .summary = "A peer link that is saturated one way turns a lane round",
    .paper = "Milic et al., MICRO 2017",
    .parameters =
        (const UmsimParameter[]){
            {"lanes", UMSIM_COUNT, "8", 1, 32, "Each way, at first"},
            {"period", UMSIM_TIME, "5us", 1000000, UINT64_C(1000000000000), "Between decisions"},
            {"saturation", UMSIM_RATIO, "99%", 0, 1000000,
             "The share of a period for which a saturated direction is busy"},
            {"pause", UMSIM_TIME, "100ns", 0, UINT64_C(1000000000000), "To turn a lane"},
            {0},
        },
    .counters = (const char *const[]){"reversals", NULL},
    .state_bytes = sizeof(State),
    .start = start,
    .on_move = on_move,
    .send = send,
};
