# docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up --build
services:
  perception:
    image: epinav-perception-gpu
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
