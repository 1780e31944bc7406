"""Quadrotor kinematics and camera geometry, written once in CasADi."""
