# Prints a page's commands, and writes the files that it tells the reader to save.
/^```/ { is_fenced = !is_fenced; if (!is_fenced) { close(file); file = "" } next }
is_fenced { if (file) print >file; next }
match($0, /Save [a-z ]* as `[^`]*`/) { split(substr($0, RSTART), parts, "`"); file = parts[2] }
/^#/ { lacks_nvcc = 0 }
/^    nvcc / && system("command -v nvcc >/dev/null") { lacks_nvcc = 1; print "echo SKIPPED" }
lacks_nvcc { next }
goes_on || /^    (for .*)?(umsim|nvcc) / && !/#.*(minute|needs)/ { print; goes_on = /\\$/ }
