# shellcheck shell=bash
# A line has options' names, the form of their values, and that form in words. Values end up in YAML and in units, so
# the forms are narrow. `fleetlens generate install` checks the file 'options' against this table too.

readonly OPTION_FORMS='
source|package|token|controller-tokens . a path or an S3 URI
sha256 ^[0-9a-fA-F]{64}$ 64 hexadecimal digits
timeout ^[1-9][0-9]{0,5}$ a number of seconds
role ^(controller|login|compute|controller,compute)$ controller, login, compute, or controller,compute
server ^((https?://[][A-Za-z0-9._:/-]+|[A-Za-z0-9._-]+)(,|$))+$ names, addresses or URLs between commas; the port is an option of its own
port ^([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2})$ a port
controller-group|login-group|user ^[A-Za-z0-9_][A-Za-z0-9._-]*$ a name
data ^(/[A-Za-z0-9_+-][A-Za-z0-9._+-]*)+/?$ an absolute path without spaces
data-size ^[1-9][0-9]{0,6}[MGT](iB)?$ a size like 25GiB
allow-imds ^(yes|no)$ yes or no
client.server|client.token_file|client.ca_file . one line of YAML
'
