app: shop
replicas: 3
image: shop/web:1.4.2
resources:
  requests:
    cpu: 250m
    memory: 256Mi
