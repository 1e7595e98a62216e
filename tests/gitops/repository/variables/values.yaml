apiVersion: v1
kind: ConfigMap
metadata:
  name: ${NAME}-values
data:
  plain: ${DOMAIN}
  default: ${UNSET:=fallback}
  escaped: $${DOMAIN}
  bare: $DOMAIN
  upper: ${NAME^^}
  cut: ${DOMAIN%.*} ${DOMAIN#*.} ${DOMAIN:0:2}
  replaced: ${DOMAIN/./-}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: script
  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}
data:
  run: echo ${HOME}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  ports:
  - port: ${PORT}
