# Keeps those of the columns in `names` that a results.csv has. No field may hold a comma.
BEGIN { FS = ","; count = split(names, name, " ") }
{ sub(/\r$/, "") }
NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i }
{
    row = ""
    for (i = 1; i <= count; i++) if (name[i] in column) row = row "," $column[name[i]]
    print substr(row, 2)
}
