#!/bin/sh
# krew links to this file, so links are followed to find the interpreter beside it.
self=$0
while [ -L "$self" ]; do
  link=$(readlink "$self")
  case $link in
    /*) self=$link ;;
    *) self=$(dirname "$self")/$link ;;
  esac
done
exec "$(dirname "$self")/python/bin/python3" -I -B -c 'from kube_rehearse.cli.MODULE import main; main()' "$@"
