"""Every conversion, by the name that `versions.csv` gives it."""

from rewriters.apis.conversions import (
    autoscaling,
    crds,
    flux,
    ingress,
    operators,
    small_kinds,
    webhooks,
    workloads,
)

CONVERSIONS = {
    name: conversion
    for family in (autoscaling, crds, flux, ingress, operators, small_kinds, webhooks, workloads)
    for name, conversion in family.CONVERSIONS.items()
}
