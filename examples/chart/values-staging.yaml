app: shop-staging
replicas: 1
