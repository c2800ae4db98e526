"""A fix of an object's version is no fix while something else still hangs on the old one."""

import pytest

from tests.support.charts import (
    AT_LEAST,
    HAS,
    PATH,
    budget,
    deployment,
    either,
    fix_chart,
    ingress,
    only_if,
    role,
    with_helper,
)

LABELS = " {matchLabels: {app: till}}"
BETA = HAS % "networking.k8s.io/v1beta1"
GUARD = either(BETA, "apiVersion: networking.k8s.io/v1beta1", "apiVersion: extensions/v1beta1")
BODY = ingress().partition("\n")[2]
CLASS = "  ingressClassName: shop\n"
FAIL = only_if(f"not ({HAS % 'policy/v1beta1'})", '{{- fail "too old" }}\n')
RBAC = HAS % "rbac.authorization.k8s.io/v1beta1"
ACCOUNT = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: till\n"
VERSION = either(BETA, "networking.k8s.io/v1beta1", "extensions/v1beta1")
FROM_HELPER = 'apiVersion: {{ include "it" . }}\n'

LEFT = {
    "a field below a guard": (GUARD + BODY + only_if(BETA, CLASS), "depends on whether"),
    "a field below a plain version": (
        ingress() + only_if(HAS % "networking.k8s.io/v1beta1/IngressClass", CLASS),
        "depends on whether",
    ),
    "a field that asks the version's helper": (
        with_helper(
            FROM_HELPER + BODY + only_if('ne (include "it" .) "extensions/v1beta1"', CLASS), VERSION
        ),
        "depends on whether",
    ),
    "lines after the last key": (
        budget(LABELS) + only_if(HAS % "policy/v1beta1", "{{ .Values.a | nindent 6 }}\n"),
        "depends on whether",
    ),
    "a selector": (
        deployment(spec=only_if(HAS % "apps/v1beta2", f"  selector:{LABELS}\n")).replace(
            "extensions/v1beta1", "apps/v1beta2"
        ),
        "depends on whether",
    ),
    "a failure above it": (FAIL + budget(LABELS), "may stop at"),
    "a failure in another file": ({PATH: budget(LABELS), "templates/a.yaml": FAIL}, "may stop at"),
    "a failure in a helper": (
        with_helper('{{- $_ := include "it" . }}\n' + budget(LABELS), FAIL),
        "may stop at",
    ),
    "a bound on the minor version": (
        only_if("lt (int .Capabilities.KubeVersion.Minor) 25", budget(LABELS)),
        "may hide it",
    ),
    "a helper that asks for the new version": (
        with_helper(
            only_if('include "it" .', budget(LABELS)),
            only_if(f"not ({HAS % 'policy/v1'})", "yes\n"),
        ),
        "may hide it",
    ),
    "a version from values, only where the old one is served": (
        {
            PATH: only_if(RBAC, role("rbac.authorization.k8s.io/{{ .Values.api }}")),
            "values.yaml": "api: v1beta1\n",
        },
        "hides it",
    ),
    "a current object under the same condition": (
        {PATH: only_if(RBAC, role()), "templates/account.yaml": only_if(RBAC, ACCOUNT)},
        "`templates/account.yaml` waits",
    ),
}

FIXED = {
    "a field for another API": ingress() + only_if(HAS % "monitoring.coreos.com/v1", CLASS),
    "a field for either version": ingress()
    + only_if(f"or ({BETA}) ({HAS % 'networking.k8s.io/v1'})", CLASS),
    "a field from a release on": GUARD + BODY + only_if(AT_LEAST % "1.18", CLASS),
    "the next document's question": ingress() + "---\n" + only_if(BETA, ACCOUNT),
    "a failure that the new branch passes by": with_helper(
        FROM_HELPER + BODY, either(BETA, "networking.k8s.io/v1beta1", '{{ fail "no" }}')
    ),
    "two old objects under one question": {
        PATH: only_if(RBAC, role()),
        "templates/other.yaml": only_if(RBAC, role(name="other")),
    },
}


@pytest.mark.parametrize("name", LEFT)
def test_is_left_to_a_person(name):
    files, words = LEFT[name]
    run = fix_chart(files)
    assert run.statuses == [("kubernetes-api", "manual")]
    assert words in run.only().advice


@pytest.mark.parametrize("name", FIXED)
def test_is_fixed(name):
    assert {found.fixed for found in fix_chart(FIXED[name]).findings} == {True}
