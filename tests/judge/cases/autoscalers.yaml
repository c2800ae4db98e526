apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: every-metric
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
  metrics:
    - type: Resource
      resource:
        name: memory
        targetAverageValue: 1Gi  # per pod
    - type: Pods
      pods:
        metricName: packets
        selector: {matchLabels: {verb: GET}}
        targetAverageValue: 1k
    - type: Object
      object:
        target: {apiVersion: v1, kind: Service, name: web}
        metricName: requests
        targetValue: 10k
    - type: Object
      object:
        targetValue: 1
        averageValue: 500m
        selector: {matchLabels: {verb: GET}}
        metricName: requests
        target: {apiVersion: v1, kind: Service, name: web}
    - type: External
      external:
        metricName: queue
        metricSelector: {matchLabels: {queue: jobs}}
        targetAverageValue: "30"
    - type: External
      external: {metricName: lag, targetValue: 100}
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata: {name: no-metrics}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: exported-with-status
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
  metrics:
    - type: Resource
      resource:
        name: cpu
        targetAverageValue: null
        targetAverageUtilization: 60
status:
  currentReplicas: 2
  desiredReplicas: 2
  currentMetrics:
    - type: Resource
      resource: {name: cpu, currentAverageUtilization: 10, currentAverageValue: 5m}
---
apiVersion: autoscaling/v2beta2
kind: HorizontalPodAutoscaler
metadata: {name: with-behavior}
spec:
  scaleTargetRef: {apiVersion: apps/v1beta2, kind: Deployment, name: web}
  maxReplicas: 9
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
