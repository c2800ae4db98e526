"""Flux's real CRDs, from the manifests that are built into its CLI."""

import subprocess

from tests.judge.manifests import objects_in
from tests.support.programs import require

_EXTRA = "--components-extra=image-reflector-controller,image-automation-controller"


def install_flux(cluster):
    """Create the CRDs, and return them. No controller is installed."""
    command = [require("flux"), "install", "--export", _EXTRA]
    export = subprocess.run(command, env={}, capture_output=True, check=True).stdout
    crds = [found for found in objects_in(export) if found["kind"] == "CustomResourceDefinition"]
    for crd in crds:
        assert "conversion" not in crd["spec"], "the server would call a webhook"
        cluster.define(crd)
    return crds
