"""Asks real API servers whether an upgraded object means what the old one meant."""

import hashlib
import json
import secrets
from copy import deepcopy

from tests.judge import schemas
from tests.judge.manifests import differences

CRD = "CustomResourceDefinition"

_SET_BY_THE_SERVER = ("uid", "resourceVersion", "creationTimestamp", "selfLink", "managedFields")
# A counter that the old DaemonSet kept in a field.
_TEMPLATE_GENERATION = "deprecated.daemonset.template.generation"
# A CRD with a short name that is taken is stored but never served, which spares the server work.
_TAKEN_GROUP = "taken.example.com"
_KEEPS_ITS_NAME = ("APIService", "IPAddress")


class Judge:
    def __init__(self, clusters):
        self.clusters = list(clusters.values())
        self.newest = self.clusters[-1]
        self._probed = {}
        clusters["1.21"].create(_definition(_TAKEN_GROUP, {"type": "object"}))

    def home_of(self, manifest):
        """The newest server that serves this version."""
        key = manifest["apiVersion"], manifest["kind"]
        return next((cluster for cluster in reversed(self.clusters) if cluster.serves(*key)), None)

    def refusal(self, old):
        """Why the server that has this version refuses the object; empty if it does not."""
        response = self.home_of(old).create(old, "dryRun=All")
        return "" if response.ok or response.status == 409 else _message(response)

    def objections(self, new):
        """What the newest server with this version says against creating the object."""
        home = self.home_of(new)
        trial = home.try_out(new)
        return [] if trial.ok or trial.status == 409 else [f"{home.release}: {_message(trial)}"]

    def faults(self, old, new):
        """How `new` is refused, or differs from `old` read back in the new version."""
        if objections := self.objections(new):
            return objections
        before, after = self._as_stored(old, new)
        faults = list(differences(_meaning(before), _meaning(after)))
        if new["kind"] == CRD and before["spec"].get("preserveUnknownFields"):
            faults += self.pruned(before, after)
        elif new["kind"] == CRD:  # it pruned already, so its schemas must stay as they are
            faults += differences(before["spec"], after["spec"], ".spec")
        return faults

    def _as_stored(self, old, new):
        """Both objects in the new version, as one server gives them."""
        name, home = f"j{secrets.token_hex(6)}", self.home_of(old)
        old, new = self._harmless(old, name, home), self._harmless(new, name, home)
        key = new["apiVersion"], new["kind"]
        if home and (old["kind"] == "APIService" or old["kind"].endswith("Review")):
            return _body(home.try_out(old)), _body(home.try_out(new))  # never stored
        if home and home.serves(*key):
            after = _body(home.try_out(new))
            _body(home.create(old))
            before = home.read(old, new["apiVersion"])
            home.delete(old)
            return before, after
        # No server has both versions, so the newest finds the old object in its etcd.
        after = _body(self.newest.try_out(new))
        self.newest.inherit(self._last_stored_form(old, home))
        return self.newest.read(new), after

    @staticmethod
    def _last_stored_form(old, home):
        if home is None:
            return old
        stored = _body(home.create(old))
        if old["apiVersion"] == "batch/v2alpha1":  # newer servers cannot decode it
            stored = home.read(old, "batch/v1beta1")
        home.delete(old)
        return stored

    @staticmethod
    def _harmless(manifest, name, home):
        """With a name that nothing else has, and no webhook address but the server's own."""

        def redirect(node):
            for key, value in node.items():
                if key.lower().endswith("clientconfig") and isinstance(value, dict) and value:
                    digest = hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
                    node[key] = {"url": f"https://127.0.0.1:{home.server.port}/{digest}"}
                elif isinstance(value, dict):
                    redirect(value)

        manifest = deepcopy(manifest)
        metadata = manifest.setdefault("metadata", {})
        metadata.pop("resourceVersion", None)
        if manifest["kind"] == CRD:
            spec = manifest["spec"]
            redirect({key: spec[key] for key in spec if key.lower() == "conversion"})
            short_names = [*(spec["names"].get("shortNames") or []), "probes"]
            spec["names"] |= {"plural": name, "shortNames": short_names}
            spec["group"], metadata["name"] = _TAKEN_GROUP, f"{name}.{_TAKEN_GROUP}"
        elif manifest["kind"] not in _KEEPS_ITS_NAME and not manifest["kind"].endswith("Review"):
            metadata["name"] = name
        return manifest

    def pruned(self, old, new):
        """What the CRD `new` drops from a resource with unknown fields at every depth of `old`."""
        faults = []
        for before, after in zip(old["spec"]["versions"], new["spec"]["versions"], strict=False):
            probe = (
                schemas.sample(schemas.schema_of(before)),
                schemas.shape(schemas.schema_of(after)),
            )
            if repr(probe) not in self._probed:
                self._probed[repr(probe)] = self._lost(*probe)
            faults += self._probed[repr(probe)]
        return faults

    def _lost(self, sample, schema):
        group = f"j{secrets.token_hex(6)}.example.com"
        probe = _definition(group, schema)
        self.newest.define(probe)
        header = {"apiVersion": f"{group}/v1", "kind": "Probe", "metadata": {"name": "sample"}}
        resource = sample | header
        response = self.newest.create(resource)
        stored = self.newest.read(resource) | header if response.ok else None
        self.newest.delete(probe)
        if stored is None:
            return [f"a custom resource is refused: {_message(response)}"]
        return [f"in a custom resource, {lost}" for lost in differences(resource, stored)]


def _definition(group, schema):
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": "Probe", "plural": "probes"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": CRD,
        "metadata": {"name": f"probes.{group}"},
        "spec": {"group": group, "names": names, "scope": "Cluster", "versions": [version]},
    }


def _meaning(stored):
    """The object, with each thing that may be said in two ways said in one."""
    metadata = {k: v for k, v in stored["metadata"].items() if k not in _SET_BY_THE_SERVER}
    metadata["annotations"] = {**metadata.get("annotations", {}), _TEMPLATE_GENERATION: None}
    meaning = deepcopy(stored) | {"metadata": metadata, "apiVersion": None, "status": None}
    metadata.pop("generation", None)
    spec = meaning.get("spec")
    match stored["kind"]:
        case "CustomResourceDefinition":
            spec.pop("preserveUnknownFields", None)
            for version in spec["versions"]:
                version["schema"] = schemas.constraints(schemas.schema_of(version))
        case "CertificateSigningRequest":
            spec["usages"] = sorted(set(spec["usages"]))
        case "HorizontalPodAutoscaler":
            spec.get("metrics", []).sort(key=repr)  # old servers store the CPU metric apart
            target = spec["scaleTargetRef"]
            if target.get("apiVersion") in (None, "v1", "extensions/v1beta1"):
                target["apiVersion"] = "apps/v1"
        case "EndpointSlice":
            for endpoint in meaning["endpoints"]:
                topology = endpoint.setdefault("deprecatedTopology", {})
                endpoint.setdefault("nodeName", topology.pop("kubernetes.io/hostname", None))
        case "SubjectAccessReview" | "LocalSubjectAccessReview":  # answered, so never converted
            spec.setdefault("groups", spec.pop("group", None))
    return meaning


def _body(response):
    assert response.ok, _message(response)
    return response.body


def _message(response):
    return response.body["message"] if isinstance(response.body, dict) else response.body
