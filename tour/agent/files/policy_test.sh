. ./lib/policy.sh

expect "/products is exempt" "$(exempt /products && echo yes || echo no)" no
expect "/health is exempt" "$(exempt /health && echo yes || echo no)" @HEALTH@
