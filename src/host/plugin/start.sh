# Starts the MCP server: the arguments are its command. Codex waits for it, and opens no conversation if it fails. So
# when the program has been removed, this answers in its place, with no tools.
"$1" --version >/dev/null 2>&1 </dev/null && exec "$@"
shift
# An upgrade may have removed the Node that installed the plugin.
[ -f "$1" ] && node "$1" --version >/dev/null 2>&1 </dev/null && exec node "$@"

advice='The plugin cannot start its program. Run ultracode-for-codex plugin --install again, or remove the plugin.'
while IFS= read -r line; do
  case $line in *'"id":'*) ;; *) continue ;; esac
  id=${line#*'"id":'}
  case $line in
    *'"method":"initialize"'*)
      answer='"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"ultracode","version":"0"}}'
      ;;
    *'"method":"tools/list"'*) answer='"result":{"tools":[]}' ;;
    *) answer='"error":{"code":-32601,"message":"'$advice'"}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%[!0-9]*}" "$answer"
done
