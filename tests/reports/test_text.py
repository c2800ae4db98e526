"""The text report says each thing once."""

from tests.support.manifests import deployment, manifest
from tests.support.trees import NEEDS_A_PERSON, OLD_CRONJOB, OLD_ROLE

OLD = {"a.yaml": OLD_ROLE, "b.yaml": OLD_CRONJOB, "c.yaml": OLD_ROLE, "z.yaml": NEEDS_A_PERSON}


def test_findings_of_one_cause_stand_together_after_what_needs_a_person(k8sfix, tree):
    tree(OLD | {"kustomization.yaml": "bases: []"})

    out = k8sfix("check", "--kubernetes=1.34").out

    assert out.startswith("z.yaml:1:1: kubernetes-api [manual] ")
    assert (
        "1.22.\n  a.yaml:1:1: ClusterRole reader\n  c.yaml:1:1: ClusterRole reader\n  = fix: "
        in out
    )
    assert "\n     4 kubernetes-api (3 safe, 1 manual)\n     1 kustomize-fields (1 safe)\n" in out
    assert out.splitlines()[-1].startswith("Next: `k8sfix fix` fixes 4; ")


def test_a_long_report_names_a_few_places_and_the_concise_one_all(k8sfix, tree):
    tree({f"{n}.yaml": OLD_ROLE for n in range(50)})

    out, concise = k8sfix("check").out, k8sfix("check", "--format=concise").out

    assert (out.count(".yaml:1:1:"), "… and 47 more" in out) == (3, True)
    assert [line.split()[1:3] for line in concise.splitlines()] == [
        ["kubernetes-api", "[safe]"]
    ] * 50


def test_a_caution_is_said_once_and_flux_only_where_it_is_used(k8sfix, tree):
    ingress = manifest("extensions/v1beta1", "Ingress", body="spec: {}")
    tree({"a.yaml": deployment("extensions/v1beta1"), "b.yaml": ingress})

    out = k8sfix("check").out

    assert (out.count("The API group changes"), out.count("See [1] above.")) == (1, 1)
    assert "Target: Flux" not in out


def test_an_unserved_object_has_its_line_in_the_fixed_file(k8sfix, tree):
    root = tree({"a.yaml": deployment("apps/v1beta1") + "---\n" + manifest("apps/v1", "Ingress")})

    left = k8sfix("fix", "--no-proof", "--format=json").json["findings"][-1]

    lines = (root / "a.yaml").read_text().splitlines()
    assert (left["rule"], lines[left["line"]]) == ("unserved-kind", "kind: Ingress")


def test_many_charts_to_raise_get_a_line_each(k8sfix, tree):
    files = {"Chart.yaml": "name: till\n", "templates/role.yaml": OLD_ROLE}
    tree({f"{chart}/{path}": text for chart in "abcd" for path, text in files.items()})

    listed = "".join(f"  {chart}/Chart.yaml\n" for chart in "abcd")
    assert f"Raise `version` in:\n{listed}" in k8sfix("check").out
    assert "Raise `version` in `Chart.yaml`.\n" in k8sfix("check", "a").out
