#!/bin/sh
# A benchmark agent that sleeps and writes one file. $1 is a directory with one plan file per ticket. A sub-task's goal
# is its duration in seconds.
read -r request
request=${request%%,\"prompt\":*}
case $request in
'{"role":"plan"'*)
  : >>"$1/started"
  ticket=${request#*\"id\":\"}
  sleep 1
  cat "$1/${ticket%%\"*}.json"
  ;;
'{"role":"review"'*) echo '{"verdict":"approve"}' ;;
'{"role":"draft"'*) echo "{\"tickets\":[{\"title\":\"Draft $$\"}]}" ;;
*)
  task=${request#*\"subtask\":{\"id\":\"}
  goal=${task#*\"goal\":\"}
  : >>"$1/started"
  [ "${goal%%\"*}" = 0 ] || sleep "${goal%%\"*}"
  echo done >"${task%%\"*}.txt"
  echo '{"status":"done"}'
  ;;
esac
