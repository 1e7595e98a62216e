apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: variables
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./variables
  targetNamespace: shop
  postBuild:
    substitute: {NAME: shop, DOMAIN: shop.example, PORT: "8080"}
