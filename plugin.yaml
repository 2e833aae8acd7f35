name: reconcile
version: 0.4.0
usage: get Helm releases unstuck, and upgrade them without data loss
description: Compares deployed charts with their targets, and upgrades them with their values kept.
command: $HELM_PLUGIN_DIR/helm-reconcile
# From a git URL there is only the source, which has to be built.
hooks:
  install: cd "$HELM_PLUGIN_DIR" && scripts/build && ln -sf build/helm-reconcile .
  update: cd "$HELM_PLUGIN_DIR" && scripts/build && ln -sf build/helm-reconcile .
