#!/usr/bin/env bash
# What action.yml runs. A push is checked whole. A pull request is checked for what it changes, and gets one comment.
set -euo pipefail

read -ra paths <<<"${PATHS:-.}"
if [[ $PULL == true ]]; then
    podsight pull -- "${paths[@]}" || echo "::warning::podsight could not pull everything, so some objects go unchecked."
fi
if [[ -z $BASE ]]; then
    exec podsight check --format github -- "${paths[@]}"
fi

# What is checked out is the result of merging, so the tip of the target branch is all the history that is needed.
git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$BASE"
status=0
podsight diff --since "$BASE" --format github -- "${paths[@]}" || status=$?
((status < 2)) || exit "$status"

body=$RUNNER_TEMP/podsight.md
podsight diff --since "$BASE" --format markdown -- "${paths[@]}" >"$body" || true
cat "$body" >>"$GITHUB_STEP_SUMMARY"

post() {
    local issues=repos/$GITHUB_REPOSITORY/issues earlier
    local ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- podsight diff -->"))) | .id'
    earlier=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1) || return
    if [[ -n $earlier ]]; then
        gh api --silent --method PATCH "$issues/comments/$earlier" --field "body=@$body"
    elif grep -q '<details' "$body"; then
        gh api --silent "$issues/$NUMBER/comments" --field "body=@$body"
    fi
}
if [[ $COMMENT == true ]]; then
    post || echo "::warning::The diff could not be posted, as happens for a fork. It is in the job's summary."
fi
exit "$status"
