apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: kata
handler: kata-qemu  # as named in the containerd config
overhead:
  podFixed:
    memory: 160Mi
