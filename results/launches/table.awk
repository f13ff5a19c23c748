# Reads the two sweeps' results and then README.md. Writes results.csv, and prints README.md with a
# new table, in which the fastest launch policy of each column is bold.
{ sub(/\r$/, "") }

# The trace comes first, and is the only field with commas.
FILENAME != "README.md" { sub(/^"[^"]*"/, "trace"); count = split($0, cell, ",") }

FILENAME != "README.md" && FNR == 1 {
    is_blind = sweeps++
    for (i = 1; i <= count; i++) column[cell[i]] = i
    if (!is_blind)
        print "system,policy,launch,blind,job_time_ns,least_ns,most_ns,moved_bytes,cpu_launches" >"results.csv"
    next
}

function field(name) { return name in column ? cell[column[name]] : 0 }

FILENAME != "README.md" {
    launch = field("policy.launch")
    time = field("job_time_ns")
    printf "%s,%s,%s,%s,%s,%s,%s,%.0f,%d\n", field("system"), field("policy"), launch,
        is_blind ? "true" : "false", time, field("spread.least_ns"), field("spread.most_ns"),
        field("job.migration.h2d.bytes") + field("job.migration.d2h.bytes") + field("job.migration.p2p.bytes"),
        field("counters." launch ".cpu_launches") >"results.csv"
    row = launch == "none" ? "No placing" : "`" launch "`" (is_blind ? ", blind to movement" : "")
    setting = field("system") " " field("policy")
    if (!(row in known)) names[known[row] = ++rows] = row
    if (!(setting in known)) settings[known[setting] = ++columns] = setting
    ns[row, setting] = time
    if (launch != "none" && (!(setting in best) || time + 0 < best[setting])) best[setting] = time + 0
    next
}

/^\| (`|No placing)/ { next }
{ print }

/^\|---/ {
    for (r = 1; r <= rows; r++) {
        line = "| " names[r] " |"
        for (c = 1; c <= columns; c++) {
            time = ns[names[r], settings[c]]
            mark = time + 0 == best[settings[c]] ? "**" : ""
            line = line (time ? sprintf(" %s%.1f%s |", mark, time / 1e6, mark) : " |")
        }
        print line
    }
}
