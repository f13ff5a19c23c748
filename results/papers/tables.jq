# Makes the README's tables from findings.json.
def figure:
  if . == null then ""
  elif . >= 99.5 then round | tostring
  else (. * 100 | round) as $n | "\($n / 100 | floor).\($n % 100 + 100 | tostring | .[1:])" end;
def row: "| " + join(" | ") + " |";
def first_word: if . == null then "" else "`" + split(" ")[0] + "`" end;
def agreeing: "\(map(select(all(.agrees))) | length) of \(length)";
def of_kind($kind): map(select(.workloads == $kind)) | group_by(.design) | agreeing;

"## Speed-ups", "",
"All the claims of \(group_by(.design) | agreeing) designs come out within 25%, and \(map([.]) | agreeing) claims do. On the papers' own",
"programs that holds for \(of_kind("own")) designs, on some of their programs for \(of_kind("some")), and on stand-ins for \(of_kind("stand-ins")).",
"By the stricter measure of the gain alone, which is the speed-up less one, \(map(select((.simulated - .claimed | fabs) <= 0.25 * (.claimed - 1 | fabs))) | length) claims come out within 25%.", "",
"| Design | Claim | Programs | Claimed | Simulated | Ceiling | Real machine | There | There, over `nvidia-uvm` |",
"|---|---|---|--:|--:|--:|---|--:|--:|",
(sort_by({"own": 0, "some": 1, "stand-ins": 2}[.workloads])[]
 | ["`\(.design)`", .claim, .workloads, (.claimed | figure),
    (if .agrees then .simulated | figure else "**\(.simulated | figure)**" end),
    (.ceiling | figure), (.real_system | first_word), (.real | figure), (.over_driver | figure)] | row),
"", "## Why ours differ", "",
"A probe is the same experiment with one thing changed.", "",
"| Design | Claim | Cause | Probe |", "|---|---|---|--:|",
(.[] | select(.cause) | ["`\(.design)`", .claim, .cause, (.probed | figure)] | row),
"", "## Beside the authors' logs", "",
"Each cell has the authors' speed-up, and then ours.", "",
"| Design | Claim | Programs |", "|---|---|---|",
(.[] | select(.programs[0].claimed)
 | ["`\(.design)`", .claim,
    (.programs | map("`\(.name)` \(.claimed | figure), \(.simulated | figure)") | join("; "))] | row)
