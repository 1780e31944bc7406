"""AirSim, Colosseum and Cosys-AirSim, spoken to in their own protocol."""
