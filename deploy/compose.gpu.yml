# docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --build
x-on-gpu: &on-gpu
  build:
    args:
      ONNXRUNTIME: onnxruntime-gpu[cuda,cudnn]
  restart: "no"
  environment:
    EPINAV_REQUIRE_CUDA: "true"
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

services:
  perception: { <<: *on-gpu, image: epinav-perception-gpu }
  costmap: { <<: *on-gpu, image: epinav-costmap-gpu }
