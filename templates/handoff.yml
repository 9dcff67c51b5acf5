# Team settings for git handoff. In each clone, run once: git handoff install
# path: memory/HANDOFF.md
# language: en # de, es, fr, ja, pt, zh
# exclude: [] # gitignore patterns that a handoff never names or carries
remind: changes # always, never
pre_push: remind # block, off
