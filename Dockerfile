FROM node:22-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig*.json ./
COPY scripts scripts
COPY src src
RUN npm run build

# The bundle holds every dependency. package.json tells Node that it is made of ES modules.
FROM node:22-slim
WORKDIR /app
COPY --from=build /source/package.json ./
COPY --from=build /source/dist dist
USER 65532:65532
EXPOSE 8080 9443
ENTRYPOINT ["node", "/app/dist/stowage.js"]
CMD ["operator"]
