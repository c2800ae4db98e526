apiVersion: resource.k8s.io/v1beta1
kind: DeviceClass
metadata: {name: v1beta1}
spec: {selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]}
---
apiVersion: resource.k8s.io/v1beta1
kind: ResourceClaim
metadata: {name: v1beta1}
spec:
  devices:
    requests:
      - {name: gpu, deviceClassName: gpu, allocationMode: ExactCount, count: 2}
      - {name: any, firstAvailable: [{name: big, deviceClassName: gpu}]}
---
apiVersion: resource.k8s.io/v1beta1
kind: ResourceClaimTemplate
metadata: {name: v1beta1}
spec:
  spec:
    devices:
      requests:
        - {name: gpu, deviceClassName: gpu, allocationMode: ExactCount, count: 2}
---
apiVersion: resource.k8s.io/v1beta1
kind: ResourceSlice
metadata: {name: v1beta1}
spec:
  driver: gpu.example.com
  nodeName: node-1
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: gpu-0, basic: {attributes: {model: {string: a}}, capacity: {memory: {value: 8Gi}}}}
---
apiVersion: resource.k8s.io/v1beta2
kind: DeviceClass
metadata: {name: v1beta2}
spec: {selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]}
---
apiVersion: resource.k8s.io/v1beta2
kind: ResourceClaim
metadata: {name: v1beta2}
spec:
  devices:
    requests:
      - {name: gpu, exactly: {deviceClassName: gpu}}
      - {name: any, firstAvailable: [{name: big, deviceClassName: gpu}]}
---
apiVersion: resource.k8s.io/v1beta2
kind: ResourceClaimTemplate
metadata: {name: v1beta2}
spec:
  spec:
    devices:
      requests:
        - {name: gpu, exactly: {deviceClassName: gpu}}
---
apiVersion: resource.k8s.io/v1beta2
kind: ResourceSlice
metadata: {name: v1beta2}
spec:
  driver: gpu.example.com
  nodeName: node-1
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: gpu-0, attributes: {model: {string: a}}}
---
apiVersion: resource.k8s.io/v1beta1
kind: ResourceSlice
metadata: {name: zero-values}
spec:
  driver: gpu.example.com
  nodeName: node-1
  allNodes: false
  pool: {name: node-1, generation: 1, resourceSliceCount: 1}
  devices:
    - {name: gpu-0, basic: {}}
