# Draws results.csv: a row of panels for each machine, a panel for each kind of memory, and a bar for
# each launch policy. Each panel has its own scale, and its shortest bar stands out.
BEGIN {
    FS = ","
    title["ideal"] = "movement is free"
    title["explicit"] = "explicit copies"
    title["nvidia-uvm"] = "demand paging"
}

NR > 1 && $3 != "none" && $4 == "false" {
    if (!($1 in row)) row[$1] = rows++
    if (!($2 in column)) column[$2] = columns++
    if (!($3 in bar)) bar[$3] = bars++
    n++
    machine[n] = $1; memory[n] = $2; launch[n] = $3; ms[n] = $5 / 1e6
    if (ms[n] > longest[$1, $2]) longest[$1, $2] = ms[n]
    if (!(($1, $2) in shortest) || ms[n] < shortest[$1, $2]) shortest[$1, $2] = ms[n]
}

function text(x, y, words, style) { printf "<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y, style, words }

END {
    height = 44 + 22 * bars
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" ", 110 + 250 * columns, rows * height
    print "font-family=\"sans-serif\" font-size=\"13\">"
    print "<title>Job time of tiled Cholesky under each launch policy</title>"
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    for (i = 1; i <= n; i++) {
        x = 110 + 250 * column[memory[i]]
        y = row[machine[i]] * height + 32 + 22 * bar[launch[i]]
        width = 170 * ms[i] / longest[machine[i], memory[i]]
        if (!bar[launch[i]]) text(x, y - 10, machine[i] ": " title[memory[i]], " font-size=\"12\" font-weight=\"bold\"")
        if (!column[memory[i]]) text(x - 8, y + 13, launch[i], " text-anchor=\"end\"")
        printf "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"17\" fill=\"%s\"/>\n", x, y, width,
            ms[i] == shortest[machine[i], memory[i]] ? "#0072B2" : "#BBBBBB"
        text(x + width + 5, y + 13, sprintf("%.1f ms", ms[i]), "")
    }
    print "</svg>"
}
