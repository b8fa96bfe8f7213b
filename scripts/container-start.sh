#!/bin/sh
# The server refuses to listen beyond loopback until it is closed, so the first start creates an admin's token.
# That goes into a file, since a container's log is often kept where others can read it.
set -eu
tokens=$(advisor-ledger token list --json)
if printf %s "$tokens" | grep -Eq '"closed": ?false'; then
  (umask 077 && advisor-ledger token create admin --scope admin > "$ADVISOR_LEDGER_DATA/first-token" 2> /dev/null)
  echo "An admin's token is in $ADVISOR_LEDGER_DATA/first-token. Copy it, and delete the file."
fi
exec advisor-ledger serve
