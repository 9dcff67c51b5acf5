# shellcheck shell=sh
# Functions for a Gitea of two users, lea and ann. TOOLS and PORT are set before this is read.
SITE=http://127.0.0.1:$PORT

# Gitea refuses to run as root, so root becomes another user in a namespace of its own.
gitea() {
  set -- env HOME="$HOME/gitea" USER=git GITEA_WORK_DIR="$HOME/gitea" PATH="$TOOLS/gitea/bin:$PATH" gitea "$@"
  [ "$(id -u)" != 0 ] || set -- unshare --map-user=65534 --map-group=65534 "$@"
  "$@"
}

# token USER NAME SCOPES
token() { gitea admin user generate-access-token --username "$1" --token-name "$2" --scopes "$3" --raw; }

start_gitea() {
  mkdir -p ~/gitea/custom/conf
  printf '%s\n' "[server]" "HTTP_ADDR = 127.0.0.1" "HTTP_PORT = $PORT" "ROOT_URL = $SITE/" "DISABLE_SSH = true" "OFFLINE_MODE = true" \
    "[database]" "DB_TYPE = sqlite3" "SQLITE_JOURNAL_MODE = WAL" "[security]" "INSTALL_LOCK = true" "[api]" "MAX_RESPONSE_ITEMS = 2" \
    "[cron.update_checker]" "ENABLED = false" "[actions]" "ENABLED = false" "[log]" "LEVEL = Error" >~/gitea/custom/conf/app.ini
  (exec >~/gitea.log 2>&1 </dev/null; gitea web --pid ~/gitea.pid) &
  curl -sf --retry 60 --retry-delay 1 --retry-all-errors "$SITE/api/healthz" || { cat ~/gitea.log; return 1; }
  for user in lea ann; do
    gitea admin user create --username $user --email $user@example.com --random-password --must-change-password=false
    token $user all all >~/$user.token
  done
}

# api USER METHOD PATH [JSON]
api() { curl -sS --fail-with-body -X "$2" -H "Authorization: token $(cat ~/"$1".token)" "$SITE/api/v1$3" ${4:+--json "$4"}; }

# clone USER PROJECT: goes into a clone whose credential helper has that user's token.
clone() {
  git clone -q -c user.name="$1" -c credential.helper="!f() { echo username=$1; echo password=\$(cat ~/$1.token); }; f" "$SITE/$2.git" ~/"$1"
  cd ~/"$1" || return
}
