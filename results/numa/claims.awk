# Reads claims.csv, and prints a row for each line of claims.txt.
FNR == NR && FNR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
FNR == NR {
    run = $1 SUBSEP $column["system"] SUBSEP $column["gpus"] SUBSEP $column["policy"]
    kernel[run] = $column["kernel_time_ns"]
    job[run] = $column["job_time_ns"]
    traces[$1] = 1
    next
}
FNR == 1 {
    print "| Design | Machine | Over | Claimed | Ours, kernel time | Least | Most | Ours, job time |"
    print "|---|---|---|---|--:|--:|--:|--:|"
    next
}
{
    split($0, claim, "|")
    by_kernel = by_job = count = most = 0
    least = 1e9
    for (trace in traces) {
        own = trace SUBSEP claim[3] SUBSEP claim[4] SUBSEP claim[5]
        base = trace SUBSEP claim[3] SUBSEP claim[6] SUBSEP claim[7]
        gain = kernel[base] / kernel[own]
        least = gain < least ? gain : least
        most = gain > most ? gain : most
        by_kernel += log(gain)
        by_job += log(job[base] / job[own])
        count++
    }
    printf "| %s | %d of `%s` | %s | %s | %.2f | %.2f | %.2f | %.2f |\n", claim[1], claim[4], claim[3],
        claim[6] == claim[4] ? "`" claim[7] "`" : "one GPU", claim[2],
        exp(by_kernel / count), least, most, exp(by_job / count)
}
