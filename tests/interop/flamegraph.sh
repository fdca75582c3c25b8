#!/usr/bin/env bash
# flamegraph.pl draws our folded stacks, and libxml2 reads our own flame graph.
# shellcheck source=tests/interop/common.sh
. "$(dirname "$0")/common.sh"

write_fixture

callsight analyze --format folded 2>/dev/null >stacks.folded
perl /usr/share/perl5/Devel/NYTProf/flamegraph.pl --countname ns stacks.folded >theirs.svg 2>errors
expect "flamegraph.pl ignores no line" "" "$(cat errors)"
expect "its total" 1 "$(grep -cF '<title>all (1,300,000 ns, 100%)' theirs.svg)"
expect "its time for parse" 1 "$(grep -cF '<title>parse (400,000 ns' theirs.svg)"

callsight analyze --format svg --out ours.svg 2>/dev/null
count() { xmllint --xpath "count($1)" ours.svg; }
expect "our SVG has a box a path" 8 "$(count '//*[local-name()="g"]')"
expect "the hostile name is text" 1 \
    "$(count '//*[local-name()="title"][contains(., "</script><img src=x")]')"
expect "and makes no element" 0 "$(count '//*[local-name()="img" or local-name()="b"]')"
