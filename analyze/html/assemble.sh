#!/bin/sh
# assemble.sh MARKUP STYLES... SCRIPTS... prints the page up to its data.
# The modules become one script, in the order given, so their top-level names must differ.
set -eu

markup=$1
shift
styles=$(for file; do case $file in *.css) cat "$file" ;; esac; done)
script=$(for file; do
    case $file in *.js) sed -e '/^import .*;$/d' -e '/^import /,/;$/d' -e 's/^export //' "$file" ;; esac
done)

# The policy admits exactly these two texts.
digest() {
    env printf "$(printf %s "$1" | sha256sum | cut -c-64 | sed 's/../\\x&/g')" | base64
}

sed -e "s|@STYLES@|$(digest "$styles")|" -e "s|@SCRIPT@|$(digest "$script")|" -e '/<\/head>/,$d' "$markup"
printf '<style>%s</style>\n<script type="module">%s</script>\n' "$styles" "$script"
sed -n '/<\/head>/,$p' "$markup"
