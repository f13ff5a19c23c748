# Reads the two sweeps' results and then README.md. Writes results.csv, and prints README.md with a
# new table. A generator's first trace is the plain form, and the others are set against it.
{ sub(/\r$/, "") }

FILENAME != "README.md" && FNR == 1 {
    gpus = gpus ? 4 : 1
    count = split($0, name, ",")
    for (i = 1; i <= count; i++) column[name[i]] = i
    if (gpus == 1) print "trace,gpus,policy,oversubscribed,job_time_ns,moved.bytes" >"results.csv"
    next
}

FILENAME != "README.md" {
    # The trace comes first, in quotes if it has commas.
    match($0, /^("[^"]*"|[^,]*)/)
    trace = substr($0, 1, RLENGTH)
    split(substr($0, RLENGTH + 1), cell, ",")
    policy = cell[column["policy"]]
    time = cell[column["job_time_ns"]]
    print trace "," gpus "," policy "," cell[column["oversubscribed"]] "," time "," \
        cell[column["moved.bytes"]] >"results.csv"
    gsub(/"|gen:|,ctas=528/, "", trace)
    if (!(trace in known)) traces[known[trace] = ++rows] = trace
    ns[trace, gpus " " policy] = time
    next
}

/^\| `/ { next }
{ print }

/^\|---/ {
    count = split("1 ideal,1 nvidia-uvm,1 accord,4 nvidia-uvm,4 accord", setting, ",")
    for (row = 1; row <= rows; row++) {
        trace = traces[row]
        split(trace, part, ",")
        if (!(part[1] in plain)) plain[part[1]] = trace
        base = plain[part[1]]
        line = "| `" (trace == base ? trace : substr(trace, length(base) + 1)) "` |"
        for (i = 1; i <= count; i++) {
            time = ns[trace, setting[i]]
            line = line (trace == base ? sprintf(" %.0f µs |", time / 1000) \
                                       : sprintf(" %.2f× |", ns[base, setting[i]] / time))
        }
        print line
    }
}
