apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: &labels {app: web}}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: web
          image: web:1
          args: [serve]
          envFrom: [{configMapRef: {name: sizes}}]
          ports: [{name: http, containerPort: 80}]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: sizes}
data: {memory: 1Gi}
