# Reads the CSV files, then copies the page with our figures filled into its tables. A table's
# header says what it holds, and the first cells of a row say which runs.

FILENAME ~ /csv$/ && FNR == 1 {
    split("", column)
    for (i = 1; i <= NF; i++) column[$i] = i
    next
}

FILENAME ~ /csv$/ {
    run = $1 SUBSEP $2 SUBSEP $3
    if (!($1 in known)) traces[known[$1] = ++trace_count] = $1
    time[run] = $column["job_time_ns"]
    moved[run] = $column["moved.bytes"]
    least[run] = $column["moved.compulsory_bytes"]
    # One set of traces for every design: those that fit under none.
    if ($3 != "auto" && $column["oversubscribed"] == "false") fits[$1, $3] = 1
    next
}

function mean(above, above_policy, below, below_policy, oversub,    i, trace, sum, count) {
    for (i = 1; i <= trace_count; i++) {
        trace = traces[i]
        if ((trace, oversub) in fits) continue
        sum += log(above[trace, above_policy, oversub] / below[trace, below_policy, oversub])
        count++
    }
    return sprintf("%.2f", exp(sum / count))
}

function speedup(policy, baseline, oversub) {
    return mean(time, baseline, time, policy, oversub)
}

function traffic(policy, oversub) {
    return policy == "zero-copy" ? "0" : mean(moved, policy, least, policy, oversub)
}

function word(text) {
    gsub(/[ `]/, "", text)
    return text
}

!/^\|/ { header = "" }
/^\|/ && !header { header = $0; print; next }
!header || /^\|-/ { print; next }

{
    cells = split($0, cell, "|")
    name = word(cell[2])
    if (header ~ /Moved/) {
        for (i = split("1.1 1.25 1.5", ratios, " "); i; i--) {
            cell[2 + i] = " " speedup(name, "nvidia-uvm", ratios[i]) " "
            cell[5 + i] = " " traffic(name, ratios[i]) " "
        }
    } else if (header ~ /Claimed/) {
        oversub = word(cell[4]) == "fits" ? "auto" : word(cell[4]) / 100
        cell[6] = " " speedup(name, word(cell[3]), oversub) " "
    } else if (header ~ /^\| Trace/) {
        split(header, titles, "|")
        for (i = 3; i < cells; i++)
            cell[i] = sprintf(" %.2f ", time[name, "nvidia-uvm", 1.25] / time[name, word(titles[i]), 1.25])
    }
    for (i = 2; i < cells; i++) printf "|%s", cell[i]
    print "|"
}
