#!/bin/sh
# imds-access.sh --allow|--unset USER. Like ParallelCluster's, it ends by rejecting everyone else.
rules=$(grep -v -x -e REJECT -e "ACCEPT $2" /etc/fake/imds-rules)
{
    [ -z "$rules" ] || echo "$rules"
    [ "$1" != --allow ] || echo "ACCEPT $2"
    echo REJECT
} >/etc/fake/imds-rules
